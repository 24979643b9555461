/* A target for `verified audit --command ./softmax --kind point`.
 * Build it with `cc softmax.c -o softmax -lm`. With any argument it leaves out the shift. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        int n = atoi(strstr(line, "\"n\":") + 4);
        double u[n], top = -INFINITY;
        char *at = strchr(strstr(line, "\"u\":"), '[');
        for (int i = 0; i < n; i++) {
            u[i] = strtod(strchr(at + 1, '"') + 1, &at); /* ends at the closing quote */
            top = fmax(top, u[i]);
        }
        if (argc > 1) top = 0;

        double sum = 0, lost = 0; /* Kahan's sum */
        for (int i = 0; i < n; i++) {
            double term = exp(u[i] - top) - lost, next = sum + term;
            lost = (next - sum) - term;
            sum = next;
        }
        printf("{\"p\": [");
        for (int i = 0; i < n; i++) printf("%s\"%a\"", i ? ", " : "", exp(u[i] - top) / sum);
        printf("]}\n");
        fflush(stdout);
    }
}
