"""A SONiC leaf-spine fabric that addresses itself. Every Python module is private: see docs/interfaces.md."""
