"""Reads the Parquet and CSV files that sqlnorm wrote."""
