-- The table that `labels` names first. Without one, any step will do.
rulesql_labels as not materialized (
    from query_table(coalesce(labels[1], 'rulesql_side_type'))
)
