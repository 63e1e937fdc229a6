"""Sweeps over workloads, parameters, seeds and engines, on local processes or on Dask."""
