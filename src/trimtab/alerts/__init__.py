"""Warning checks: is a change in the grades a fault of measurement, or a change in the work?"""
