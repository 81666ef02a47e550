"""A long run through random faults and SIGKILLs, audited from the PLC's side."""
