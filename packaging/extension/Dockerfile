# Any Debian 12 or 13 will do as the base, SONiC's own docker-config-engine included.
ARG BASE
FROM $BASE

RUN test -x /usr/bin/python3 || { \
      apt-get update && apt-get install --yes --no-install-recommends python3 && rm -rf /var/lib/apt/lists/*; }

# What the .deb holds, without its unit and hooks.
COPY root/usr/bin/ /usr/bin/
COPY root/usr/sbin/ /usr/sbin/
COPY root/usr/lib/sonic-fabric-agent/ /usr/lib/sonic-fabric-agent/
COPY show.py config.py views /usr/share/sonic-fabric-agent/
RUN /usr/sbin/sonic-fabric-agent --version

ARG MANIFEST
LABEL com.azure.sonic.manifest=$MANIFEST
ENV FABRIC_AGENT_IN_CONTAINER=1
ENTRYPOINT ["/bin/sh", "-c", "/usr/share/sonic-fabric-agent/views & exec /usr/sbin/sonic-fabric-agent --service"]
