"""The register map, the handshake and the Modbus link."""
