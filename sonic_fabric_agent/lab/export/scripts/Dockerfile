FROM @IMAGE@

RUN python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This image is older than 202411. Use --kind sonic-vm.")'
RUN test ! -e /usr/local/bin/bgpcfgd || { echo "This image is of master, not of a release. Use --kind sonic-vm."; exit 1; }
RUN apt-get update && apt-get install --yes --no-install-recommends lldpd && rm -rf /var/lib/apt/lists/*
