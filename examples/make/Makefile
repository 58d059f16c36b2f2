NVCC ?= nvcc

build/histogram: build/histogram.o
	$(NVCC) $(NVCC_GENCODE) $^ -o $@

build/%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_GENCODE) -O2 -lineinfo -MMD -c $< -o $@

-include build/histogram.d
