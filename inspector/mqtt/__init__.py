"""Tells an MES of panels, alarms and the station's state. It follows the records, not the line."""
