# make, make install   build and install the extension with PGXS
# make demo            load a small example; STAY=1 stays in psql afterwards
# make test            run every test; TESTS="a b" picks some
# make bench           measure; takes SUITES, ROWS and REPEATS (see bench/run)
# make lint            run the linters
# make format          lay out the C files
#
# The last five install what they need, and use throwaway servers only.

EXTENSION = datavault
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)

MODULE_big = datavault
SOURCES = $(sort $(wildcard src/*.c src/*/*.c))
HEADER_FILES = $(sort $(wildcard src/*.h src/*/*.h))
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fno-semantic-interposition
SHLIB_LINK = -Wl,--version-script=src/exports.map

# The install script is the folders' declarations, each after those it uses.
FOLDERS = catalog hash log model stage psa vault load flow rules pit mart
DECLARATIONS = src/datavault.sql $(foreach folder,$(FOLDERS),$(sort $(wildcard src/$(folder)/*.sql)))
DATA_built = $(EXTENSION)--$(EXTVERSION).sql

EXTRA_CLEAN = results

export PG_CONFIG ?= /usr/lib/postgresql/15/bin/pg_config
PGXS := $(wildcard $(shell command -v $(PG_CONFIG) >/dev/null && $(PG_CONFIG) --pgxs))

ifdef PGXS
override with_llvm = no
include $(PGXS)
else
all install:
	$(error PGXS not found: run scripts/install-packages build, or set PG_CONFIG)
endif

$(OBJS): $(HEADER_FILES)

$(DATA_built): $(DECLARATIONS)
	cat $^ > $@

.PHONY: demo test bench lint format

demo:
	@scripts/install-packages build server
	@scripts/with-server sh -c 'psql -q -v ON_ERROR_STOP=1 -P pager=off -f examples/demo.sql \
		$(if $(STAY),&& exec psql,&& echo "To look around in psql: make demo STAY=1")'

test:
	@scripts/install-packages build server test
	@mkdir -p results
	@scripts/with-server --log results/server.log scripts/run-tests $(TESTS)

bench:
	@scripts/install-packages build server
	@scripts/with-server --conf bench/server.conf bench/run

lint:
	@scripts/install-packages build lint
	@scripts/lint

format:
	@scripts/install-packages lint
	clang-format-14 -i $(SOURCES) $(HEADER_FILES)
