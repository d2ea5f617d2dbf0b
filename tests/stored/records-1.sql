CREATE TABLE public.sqlnorm_tables (
    table_name text,
    source text,
    wiki text,
    dump_date text,
    checksum text,
    options text,
    source_tables bigint,
    namespaces text,
    row_count bigint,
    fingerprint text,
    format_version bigint,
    loaded_at timestamp without time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);

INSERT INTO public.sqlnorm_tables (table_name, source, wiki, dump_date, checksum, options, source_tables, namespaces, row_count, fingerprint, format_version, loaded_at) VALUES ('things', 'xxwiki-20260101-things.sql', 'xxwiki', '20260101', 'sha1:2b09db2c2766753fce4f27c108c137999f62de7f', '{}', 1, NULL, 4, '1:5998a161a365cb42034752eb6e47074c', 1, '2026-12-31 20:55:11.169976');
