"""The Stan toolchain and the sampler."""
