# make deb [ARCHITECTURES=amd64]      dist/sonic-fabric-agent_VERSION_ARCHITECTURE.deb
# make image [BASE=debian:12-slim]    dist/docker-sonic-fabric-agent.gz, for this machine's architecture
# make test-packages                  installs and runs both, in containers; needs root

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
ARCHITECTURES ?= amd64 arm64
NATIVE_DEB = dist/sonic-fabric-agent_$(VERSION)_$(shell dpkg --print-architecture 2>/dev/null).deb
DEB_SOURCES := README.md pyproject.toml debian examples packaging sonic_fabric_agent

.PHONY: deb image test-packages

deb: $(ARCHITECTURES:%=dist/sonic-fabric-agent_$(VERSION)_%.deb)

# From a copy, since dpkg writes into the source folder and its parent.
dist/sonic-fabric-agent_$(VERSION)_%.deb: $(shell find $(DEB_SOURCES) -name __pycache__ -prune -o -type f -print)
	@tools/install-packages debhelper make python3-pip
	rm -rf build/$* && mkdir -p build/$*/source dist
	tar -c --exclude=__pycache__ $(DEB_SOURCES) | tar -x -C build/$*/source
	cd build/$*/source && dpkg-buildpackage --build=binary --no-sign --no-check-builddeps --host-arch $*
	mv build/$*/$(@F) $@

image: $(NATIVE_DEB)
	packaging/extension/build $< dist/docker-sonic-fabric-agent.gz $(BASE)

test-packages: setup deb image
	@tools/install-packages debootstrap lintian systemd-container
	.venv/bin/pytest tests/packaging/installed
