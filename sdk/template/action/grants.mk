# A plugin can do only what troupe.lock grants to its exact bytes, so each build is granted anew. This
# holds for playbooks in this folder alone. On localhost the target is the controller, whose grants
# are needed too.
GRANTS := target.read target.write controller.read=greeting.txt controller.write=greeting.txt

all run: troupe.lock

troupe.lock: $(MODULE) grants.mk
	$(TROUPE) plugin add $(MODULE) $(addprefix --grant ,$(GRANTS))
	touch $@
