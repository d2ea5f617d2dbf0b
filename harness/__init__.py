"""Real database servers and programs, for the tests, the benchmarks and the fixture builder."""
