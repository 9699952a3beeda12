"""pysyncobj made safe. The only place that knows its private names."""
