# Builds firmware.bin, for `litex_term --kernel`, against what target.py has left in build/.
SOFTWARE = build/software
include $(SOFTWARE)/include/generated/variables.mak
include $(SOC_DIRECTORY)/software/common.mak

# crt0.S and onchip.ld come from the directory of the CPU that LiteSealSoC installs.
VPATH = $(CPU_DIRECTORY)
LIBRARIES = base c compiler_rt

firmware.bin: firmware.elf
	$(OBJCOPY) -O binary $< $@

firmware.elf: crt0.o main.o
	$(CC) $(LDFLAGS) -L$(CPU_DIRECTORY) -T linker.ld -Wl,--gc-sections -N -o $@ $^ \
	    -Wl,--start-group $(foreach name,$(LIBRARIES),$(SOFTWARE)/lib$(name)/lib$(name).a) -Wl,--end-group

%.o: %.c
	$(compile)

%.o: %.S
	$(assemble)
