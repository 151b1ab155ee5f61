-- The tables of a cascade evaluation. docs/cascade.md describes each column.
-- A fold is named by (repetition, test_half): its models are fitted on the other half.

create table if not exists cascade_runs (
    run varchar primary key,
    status varchar,
    seed bigint,
    k integer[],
    format_version integer,
    rulesql_version varchar,
    sklearn_version varchar,
    started_at timestamp,
    finished_at timestamp,
    protocol integer
);

create table if not exists cascade_estimators (
    run varchar,
    role varchar,
    name varchar,
    definition varchar,
    code_hash varchar,
    labelling varchar,
    primary key (run, role, name)
);

create table if not exists cascade_datasets (
    run varchar,
    dataset varchar,
    n_rows bigint,
    n_columns integer,
    n_classes integer,
    target varchar,
    id varchar,
    fingerprint varchar,
    classes varchar[],
    groups varchar,
    n_groups bigint,
    held_back varchar[],
    protocol integer,
    primary key (run, dataset)
);

create table if not exists cascade_columns (
    run varchar,
    dataset varchar,
    ordinal integer,
    name varchar,
    categories varchar[]
);

create table if not exists cascade_rows (
    run varchar,
    dataset varchar,
    row_id bigint,
    id varchar,
    class varchar,
    features double[],
    group_name varchar
);

create table if not exists cascade_folds (
    run varchar,
    dataset varchar,
    repetition integer,
    row_id bigint,
    half integer
);

create table if not exists cascade_clusterings (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    clusterer varchar,
    k integer,
    is_trivial boolean,
    seconds double,
    label_names varchar[]
);

-- The view cascade_labels has a row for each label. Writing those rows would take longer than finding them.
-- The lists are short, because each checkpoint writes the table's last group of 122,880 rows again.
create table if not exists cascade_label_lists (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    clusterer varchar,
    k integer,
    first_row_id bigint,
    labels integer[]
);

create table if not exists cascade_weights (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    clusterer varchar,
    k integer,
    label integer,
    weights double[]
);

create table if not exists cascade_errors (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    learner varchar,
    enrichment varchar,
    clusterer varchar,
    error double,
    balanced_error double,
    chosen_k integer,
    primary key (run, dataset, repetition, test_half, learner, enrichment, clusterer)
);

create table if not exists cascade_fits (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    learner varchar,
    enrichment varchar,
    clusterer varchar,
    seconds double,
    class_errors double[]
);

create table if not exists cascade_fold_indices (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    clusterer varchar,
    k integer,
    adjusted_rand double,
    mutual_information double,
    silhouette double
);

create table if not exists cascade_failures (
    run varchar,
    dataset varchar,
    repetition integer,
    test_half integer,
    learner varchar,
    enrichment varchar,
    clusterer varchar,
    message varchar
);
