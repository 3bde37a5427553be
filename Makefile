EXTENSION = datavault
VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)

MODULE_big = datavault
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PG_CPPFLAGS = -Isrc

# The install script is the folders' declarations, each after those it uses.
FOLDERS = catalog hash log model stage psa vault load
DECLARATIONS = src/datavault.sql $(foreach folder,$(FOLDERS),$(sort $(wildcard src/$(folder)/*.sql)))
DATA_built = $(EXTENSION)--$(VERSION).sql

REGRESS = $(basename $(notdir $(sort $(wildcard sql/*.sql))))

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
override with_llvm = no
include $(PGXS)

$(OBJS): $(wildcard src/*.h src/*/*.h)

$(DATA_built): $(DECLARATIONS)
	cat $^ > $@
