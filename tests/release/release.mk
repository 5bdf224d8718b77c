# What a user who installs gpuimg gets. It builds the last commit afresh, so it is not among the ordinary tests.

.PHONY: check-release

check-release: ## install the last commit from a clone, a tarball and a package, and use it
	$(BATS) --print-output-on-failure tests/release
