collect_ignore = ["installed"]  # they need built packages: `make test-packages` names that folder
