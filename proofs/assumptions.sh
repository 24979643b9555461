#!/bin/sh
# Usage: assumptions.sh BUILD SOURCE...   (run by `make assumptions`)
# Fails unless every theorem named in *.theorems exists and rests only on allowed-axioms.txt.
set -eu
build=$1
shift

# This also covers lemmas that no listed theorem uses.
if grep -nwE 'Admitted|Axioms?|Parameters?|Conjectures?' "$@"; then
    echo "The lines above assume something without proof." >&2
    exit 1
fi

# One term that mentions every theorem, so that Coq walks the libraries once.
theorems=$(awk 'NF && $1 !~ /^#/ { print $1 }' ./*.theorems)
test -n "$theorems"
{
    echo 'Set Warnings "-ambiguous-paths".'
    printf '%s\n' "$@" | sed 's|\.v$||; s|/|.|g; s|.*|Require Verified.&.|'
    echo 'Definition theorems :='
    printf '  let _ := @%s in\n' $theorems
    echo '  tt.'
    echo 'Print Assumptions theorems.'
} > "$build/Assumptions.v"
coqc -q -noglob -Q "$build" Verified "$build/Assumptions.v" > "$build/assumptions.txt"

# An entry starts in the first column, as "name : type". Any other kind, such as a disabled
# termination check, is refused too.
awk -v count="$(echo "$theorems" | wc -l)" '
    FILENAME == "allowed-axioms.txt" { if (!/^#/) for (i = 1; i <= NF; i++) allowed[$i]; next }
    /^(Axioms:|Closed under the global context)$/ { answered = 1; next }
    /^( |$)/ { next }
    $1 in allowed && (NF == 1 || $2 == ":") { used++; next }
    { print "Not an allowed assumption: " $0; refused = 1 }
    END {
        if (refused || !answered) exit 1
        print count " theorems rest on " used + 0 " allowed axioms and primitives, and on nothing else."
    }
' allowed-axioms.txt "$build/assumptions.txt"
