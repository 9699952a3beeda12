"""Where the agent's files are."""

FOLDER = "/host/fabric-agent"
SOCKET = "/run/fabric-agent/admin.sock"
SETTINGS_FILE = "agent.toml"
KEY_FILE = "fabric.key"
SYSLOG_SOCKET = "/dev/log"
