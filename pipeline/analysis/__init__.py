"""What a run or a file of posts shows: the report, studies, comparisons and shares."""
