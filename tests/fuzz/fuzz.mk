# make fuzz: atheris and AddressSanitizer on a copy of the package. See docs/architecture.md.
FUZZ := build/fuzz
FUZZ_CC ?= clang-14
FUZZ_SECONDS ?= 900
FUZZ_PYTHON := $(abspath $(FUZZ))/venv/bin/python
FUZZ_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,fuzzer-no-link

.PHONY: fuzz copy-for-fuzzing

fuzz: fuzz-sql fuzz-xml  ## Fuzz the compiled loops, on each kind of input for FUZZ_SECONDS.

# A target of its own, so that `make -j` copies once, before either fuzzer starts.
copy-for-fuzzing: $(FUZZ)/.compiled
	tar -cf - $$(find sqlnorm tests/fuzz -name '*.py') | tar -xf - -C $(FUZZ)/src

fuzz-%: copy-for-fuzzing
	mkdir -p $(FUZZ)/corpus-$* $(FUZZ)/finds
	cd $(FUZZ)/src && \
	LD_PRELOAD=$$(echo ../venv/lib/*/site-packages/asan_with_fuzzer.so) \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc ARROW_DEFAULT_MEMORY_POOL=system \
	$(FUZZ_PYTHON) -m tests.fuzz $* ../corpus-$* -artifact_prefix=../finds/ \
		-max_total_time=$(FUZZ_SECONDS) -max_len=512 -timeout=30 -print_final_stats=1

$(FUZZ)/.installed:
	@command -v $(FUZZ_CC) >/dev/null || \
		{ echo "make fuzz needs clang (on Debian: clang-14 and libclang-rt-14-dev)"; exit 1; }
	$(PYTHON) -m venv $(FUZZ)/venv
	CLANG_BIN=$$(command -v $(FUZZ_CC)) $(FUZZ_PYTHON) -m pip install --quiet \
		--disable-pip-version-check atheris Cython numpy pyarrow setuptools
	touch $@

$(FUZZ)/.compiled: $(FUZZ)/.installed setup.py $(NATIVE)
	mkdir -p $(FUZZ)/src/sqlnorm/native
	cp -p setup.py $(FUZZ)/src/
	cp -p $(NATIVE) sqlnorm/native/__init__.py $(FUZZ)/src/sqlnorm/native/
	touch $(FUZZ)/src/sqlnorm/__init__.py
	cd $(FUZZ)/src && CC=$(FUZZ_CC) LDSHARED="$(FUZZ_CC) -shared" CFLAGS="$(FUZZ_FLAGS)" \
		$(FUZZ_PYTHON) setup.py -q build_ext --inplace
	touch $@
