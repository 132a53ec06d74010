# Builds libc.a for a LiteX that expects a newer picolibc than the one installed. See ../software.py.
include ../include/generated/variables.mak
include $(SOC_DIRECTORY)/software/common.mak

# LiteX's glue between picolibc and its UART.
VPATH = $(SOC_DIRECTORY)/software/libc
GLUE = stdio.o missing.o

quoted = [$(foreach word,$(filter-out $(DEPFLAGS) -flto,$(1)),'$(word)',)]

define MACHINE
[binaries]
c = '$(TARGET_PREFIX)gcc'
ar = '$(TARGET_PREFIX)gcc-ar'
strip = '$(TARGET_PREFIX)strip'
[host_machine]
system = 'unknown'
cpu_family = '$(CPUFAMILY)'
cpu = '$(CPU)'
endian = '$(CPUENDIANNESS)'
[built-in options]
c_args = $(call quoted,$(COMMONFLAGS))
c_link_args = $(call quoted,-nostdlib $(COMMONFLAGS))
endef

libc.a: newlib/libc.a $(GLUE)
	cp $< $@
	$(AR) rs $@ $(GLUE)

# Meson also writes picolibc.h, without which nothing else compiles.
newlib/libc.a:
	$(file >machine.ini,$(MACHINE))
	meson setup . $(PICOLIBC_DIRECTORY) --cross-file machine.ini -Dformat-default=$(PICOLIBC_FORMAT) \
	    -Dio-long-long=true $(foreach option,multilib picocrt atomic-ungetc thread-local-storage,-D$(option)=false)
	ninja $@

$(GLUE): %.o: %.c newlib/libc.a
	$(compile)
