"""Rendered panels, a simulated racer and a simulated PLC."""
