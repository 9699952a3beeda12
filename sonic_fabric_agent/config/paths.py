"""Where the agent's files are."""

FOLDER = "/host/fabric-agent"
SOCKET = "/run/fabric-agent/admin.sock"
SETTINGS_FILE = "agent.toml"
KEY_FILE = "fabric.key"
SYSLOG_SOCKET = "/dev/log"


def reader_socket(admin_socket: object) -> str:
    """The one beside it, on which every user of the switch gets the views."""
    return f"{str(admin_socket).removesuffix('.sock')}.reader.sock"
