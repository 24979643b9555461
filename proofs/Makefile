# make               checks every proof
# make assumptions   also checks that the theorems in *.theorems rest only on allowed-axioms.txt
# make clean
#
# The sources are copied to $(BUILD) and compiled there, so Coq leaves nothing beside them.

BUILD ?= build
SOURCES := $(patsubst ./%,%,$(sort $(shell find . -name '*.v' -not -path './build/*' -not -path './$(BUILD)/*')))
COPIES := $(SOURCES:%=$(BUILD)/%)

.PHONY: all assumptions clean
.DELETE_ON_ERROR:

all: $(COPIES:.v=.vo)

$(COPIES): $(BUILD)/%: %
	@mkdir -p $(@D) && cp $< $@

$(BUILD)/%.vo: $(BUILD)/%.v
	cd $(BUILD) && coqc -q -noglob -Q . Verified $*.v

$(BUILD)/dependencies.mk: $(COPIES)
	@coqdep -Q $(BUILD) Verified $^ > $@

assumptions: all
	sh assumptions.sh $(BUILD) $(SOURCES)

clean:
	rm -rf $(BUILD)

ifneq ($(MAKECMDGOALS),clean)
include $(BUILD)/dependencies.mk
endif
