"""Findings and a template in, a verdict out. Pure: no devices, no clocks."""
