# What a plugin project needs in any language. `make TROUPE=PROGRAM` chooses another troupe.
WRITTEN_BY := @TROUPE@
TROUPE ?= $(if $(shell test -x $(WRITTEN_BY) && echo found),$(WRITTEN_BY),troupe)
MODULE := plugins/@NAMESPACE@.@NAME@.wasm

.PHONY: all run test clean
.DELETE_ON_ERROR:

all: $(MODULE)

run: $(MODULE)
	$(TROUPE) playbook playbook.yml

-include grants.mk
