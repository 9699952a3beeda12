"""Judging a running lab by its kernels and by pings, whatever its agents say."""
