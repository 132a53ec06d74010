# Run in Verilator's output directory. `runtime` is the same for every model, so it is built only once.

# Parsing Verilator's headers takes longer than compiling most generated files. So the files are merged into
# two translation units: the code that runs on every cycle, and the code that runs once.
override VM_FAST := Vsoc__fast
override VM_SLOW := Vsoc__slow
include Vsoc.mk

Vsoc__fast.cpp:
	printf '#include "%s.cpp"\n' $(VM_CLASSES_FAST) $(VM_SUPPORT_FAST) > $@
Vsoc__slow.cpp:
	printf '#include "%s.cpp"\n' $(VM_CLASSES_SLOW) $(VM_SUPPORT_SLOW) > $@

runtime: $(VK_GLOBAL_OBJS)
model: Vsoc__ALL.a verilated_model.o

# Keeps the code that runs only once, which a profile does not change.
clean-fast:
	rm -f $(VM_FAST:=.o) *.fast.gch $(VM_PREFIX)__ALL.o $(VM_PREFIX)__ALL.a verilated_model.o

verilated_model.o: verilated_model.cpp
	$(OBJCACHE) $(CXX) $(filter -D% -std=%,$(CPPFLAGS)) $(OPT_FAST) -Wall -Wextra -Werror \
	    -isystem . -isystem $(VERILATOR_ROOT)/include -isystem $(VERILATOR_ROOT)/include/vltstd -c $<
