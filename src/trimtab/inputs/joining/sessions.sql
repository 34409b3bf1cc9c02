-- Joins records, transcripts and journals into `joined`, and lists the rest in `dropped`.
-- Nothing here depends on the order of rows. inputs/names.py explains names and their ranks.

CREATE OR REPLACE TEMP MACRO near(a, b) AS abs(epoch(a) - epoch(b)) <= 36 * 3600;

CREATE OR REPLACE TEMP MACRO is_in_scope(folder, worktree_of) AS
    getvariable('project') IS NULL OR coalesce(
        is_under(folder, getvariable('project_folders'))
        OR getvariable('project') IN (parse_filename(folder), worktree_of), false);
CREATE OR REPLACE TEMP MACRO is_here(cwd, project, moment) AS len(list_filter(
    getvariable('workspace_folders'),
    lambda place: epoch(moment) <= place.until
        AND (starts_with(cwd || '/', rtrim(place.folder, '/') || '/') OR project = place.name))) > 0;

CREATE OR REPLACE TEMP TABLE t AS
SELECT
    *,
    CASE
        WHEN contains(cwd, getvariable('judge_folder')) THEN 'out_of_scope'
        WHEN discovered AND NOT is_in_scope(cwd, worktree_of) THEN 'out_of_scope'
    END AS dropped
FROM (
    SELECT
        * EXCLUDE (health, transcript),
        NOT (is_under(file, getvariable('given')) OR file IN (FROM named)) AS discovered
    FROM session_health
);

-- A record and a transcript. A name that several transcripts share proves nothing.
CREATE OR REPLACE TEMP TABLE record_transcript AS
WITH unique_names AS (
    SELECT name, min(key) AS transcript_key, min(started) FILTER (unreadable IS NULL) AS started
    FROM (SELECT key, started, unreadable, unnest(names) AS name FROM t WHERE dropped IS NULL)
    GROUP BY name HAVING count(*) = 1
), sharing AS (
    SELECT *, written > started - INTERVAL 1 HOUR AS in_time
    FROM (SELECT key, time, written, unnest(transcript_names) AS name FROM session_records)
    JOIN unique_names USING (name)
    WHERE name < '3' OR near(time, started)
    -- Where a path is reused, records from before the transcript began mean an earlier file.
    QUALIFY starts_with(name, '2') OR in_time OR bool_or(in_time) OVER (PARTITION BY name) IS NOT true
)
SELECT key, arg_min(transcript_key, name) AS transcript_key, arg_min(started, name) AS started
FROM sharing GROUP BY key;

-- Records that name one transcript are one session, unless they plainly describe different ones.
-- Then the transcript goes to the record that fits it best.
CREATE OR REPLACE TEMP TABLE linked AS
SELECT key, transcript_key, started, coalesce(
    transcript_key, list_filter(transcript_names, lambda name: starts_with(name, '2name:'))[1]
) AS trajectory
FROM session_records LEFT JOIN record_transcript USING (key)
WHERE trajectory IS NOT NULL;

DELETE FROM linked WHERE key IN (
    WITH sharers AS (
        SELECT
            l.key, trajectory, s.session_id, s.source, declared_category, duration_seconds AS lasted,
            CASE WHEN has_start THEN epoch(time) END AS began,
            from_json(record -> 'deliverables', '["VARCHAR"]') AS made,
            coalesce(abs(began - epoch(t.started)), 0)
                + coalesce(abs(lasted - epoch(t.ended - t.started)), 0) AS misfit
        FROM linked AS l JOIN session_records AS s USING (key) LEFT JOIN t ON transcript_key = t.key
        WHERE trajectory IN (SELECT trajectory FROM linked GROUP BY 1 HAVING count(*) > 1)
    ), owners AS (
        FROM sharers
        QUALIFY row_number() OVER (PARTITION BY trajectory ORDER BY misfit, source, key) = 1
    )
    SELECT a.key FROM sharers AS a JOIN owners AS b USING (trajectory)
    WHERE a.session_id <> b.session_id AND (
        (len(a.made) > 0 AND len(b.made) > 0 AND NOT list_has_any(a.made, b.made))
        OR a.began > b.began + b.lasted + 60 OR b.began > a.began + a.lasted + 60
        -- A session that was recorded again as it grew keeps its start and its category.
        OR (greatest(a.lasted, b.lasted) > 2 * least(a.lasted, b.lasted) + 120
            AND (abs(a.began - b.began) > 5 OR a.declared_category <> b.declared_category)))
);

CREATE OR REPLACE TEMP TABLE r AS
WITH timed AS (
    SELECT
        key, file, session_id, written, has_start, duration_seconds, declared_category, is_graded,
        is_final, source, transcript_key,
        -- `timestamp` may be the time of an import; the transcript knows better.
        CASE WHEN has_start THEN time ELSE least(started, time) END AS time,
        trajectory, duplicate_of, json_keys(record) = ['timestamp'] AS is_bare,
        coalesce(starts_with(file, getvariable('records_store')), false) AS discovered,
        CASE WHEN discovered THEN record ->> 'project' END AS project
    FROM session_records LEFT JOIN linked USING (key)
), screened AS (
    SELECT *, CASE
        WHEN time > getvariable('horizon') THEN getvariable('beyond')
        WHEN duplicate_of IS NOT NULL THEN 'duplicate'
        -- Such as the line that a log of runs has for the start of each.
        WHEN is_bare AND file IN (SELECT file FROM session_records WHERE account IS NOT NULL)
            THEN 'no_words'
        WHEN discovered AND transcript_key IS NULL AND NOT is_in_scope(project, NULL)
            THEN 'out_of_scope'
    END AS screened_out
    FROM timed
), candidates AS (
    FROM screened WHERE screened_out IS NULL
), repeated_trajectory AS (
    SELECT key FROM candidates
    WHERE trajectory IN (SELECT trajectory FROM candidates GROUP BY 1 HAVING count(*) > 1)
    QUALIFY row_number() OVER (
        PARTITION BY trajectory
        ORDER BY is_graded DESC, declared_category IS NULL, written DESC, source, file) > 1
), namesakes AS (
    -- Short ids recur by chance, so their rows are one session only within a day of each other,
    -- and only if neither names another transcript or began after the other had ended.
    SELECT *, coalesce(
        (epoch(time) - epoch(lag(time) OVER by_id) >= 86400
            OR trajectory <> lag(trajectory) OVER by_id
            OR has_start AND epoch(time) > 60 + lag(
                CASE WHEN has_start THEN epoch(time) + duration_seconds END) OVER by_id)
        AND NOT regexp_matches(session_id, '[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{16}'), false) AS is_new
    FROM candidates ANTI JOIN repeated_trajectory USING (key)
    WHERE session_id IN (SELECT session_id FROM candidates GROUP BY 1 HAVING count(*) > 1)
    WINDOW by_id AS (PARTITION BY session_id ORDER BY time, source, file)
), repeated_id AS (
    -- The newest graded row speaks for the session, which stays at the time of its first.
    SELECT
        key,
        min(time) OVER (PARTITION BY session_id, nth) AS first_time,
        row_number() OVER (
            PARTITION BY session_id, nth
            ORDER BY is_graded DESC, is_final DESC, written DESC, source, file) > 1 AS superseded
    FROM (SELECT *, count(*) FILTER (is_new) OVER (PARTITION BY session_id ORDER BY time) AS nth
          FROM namesakes)
)
SELECT screened.* REPLACE (coalesce(first_time, time) AS time), coalesce(
    screened_out,
    CASE WHEN superseded OR key IN (FROM repeated_trajectory) THEN 'duplicate' END
) AS dropped
FROM screened LEFT JOIN repeated_id USING (key);

-- A file that was not understood has only the time it was saved, which is no reason to hide it.
UPDATE t SET started = least(started, getvariable('horizon')) WHERE unreadable IS NOT NULL;
UPDATE t SET dropped = getvariable('beyond')
WHERE dropped IS NULL AND started > getvariable('horizon')
  AND key NOT IN (SELECT transcript_key FROM r WHERE dropped IS NULL AND transcript_key IS NOT NULL);

-- Times with no zone are local if, read that way, most of their commits soon follow. An agent may
-- commit in UTC and write in its owner's zone, so every zone that is common in the history is tried.
CREATE OR REPLACE TEMP TABLE local_times AS
WITH zones AS (
    SELECT zone_minutes AS zone FROM commits WHERE zone <> 0
    GROUP BY 1 HAVING 10 * count(*) >= (SELECT count(*) FROM commits)
), fitting AS (
    SELECT key, zone, zone = zone_minutes AS is_own, s.time - to_minutes(zone) AS local_time,
           epoch(c.time - local_time) / 60 AS minutes_to_commit
    FROM entry_commits JOIN commits AS c USING (id) JOIN journal_sections AS s USING (key), zones
    WHERE is_sure AND is_zone_assumed
    WINDOW alike AS (PARTITION BY zone, zone_minutes)
    QUALIFY quantile_disc(minutes_to_commit, 0.25) OVER alike >= -5
        AND median(minutes_to_commit) OVER alike <= abs(zone) / 2
)
SELECT key, first(local_time ORDER BY is_own DESC, zone) AS local_time FROM fitting GROUP BY 1;

-- The commit that added an entry dates it, if the entry gives no date, or only that commit's day.
-- So does one that came before the time it gives, as agents make dates up, unless it is an import.
CREATE OR REPLACE TEMP TABLE j AS
WITH entries AS NOT MATERIALIZED (
    SELECT s.* REPLACE (coalesce(local_time, time) AS time)
    FROM journal_sections AS s LEFT JOIN local_times USING (key)
), added AS (
    SELECT key, id, position, if(time_source = 'mtime', NULL, s.time) AS stated,
           c.time AS committed
    FROM entry_commits JOIN commits AS c USING (id) JOIN entries AS s USING (key)
    QUALIFY time_source = 'mtime' OR is_sure AND NOT is_opaque AND CASE
        WHEN stated > committed THEN depth > 1 OR count(*) OVER (PARTITION BY id) = 1
        ELSE NOT has_clock_time AND committed - stated < INTERVAL 1 DAY END
), in_order AS (
    SELECT key, committed - to_milliseconds(row_number() OVER (
        PARTITION BY id ORDER BY stated DESC, position DESC, key DESC) - 1) AS committed
    FROM added
)
SELECT
    key, file, has_clock_time, declared_category, source, fingerprint,
    coalesce(committed, s.time) AS time,
    if(committed IS NULL, s.time_source, 'git') AS time_source,
    CASE WHEN coalesce(committed, s.time) > getvariable('horizon') THEN getvariable('beyond') END
        AS dropped
FROM entries AS s LEFT JOIN in_order USING (key);

CREATE OR REPLACE TEMP MACRO counter_in(text) AS
    nullif(regexp_extract(lower(text), '(?:session|cycle|run|iteration)[\W_]{0,2}0*(\d+)', 1), '');

-- Pages are one session's if their folder has files named as in its siblings, or if they begin with
-- one counter and came in a commit that gives it too. The first stands for them all.
CREATE OR REPLACE TEMP TABLE other_pages AS
WITH pages AS (
    SELECT key, j.has_clock_time, shared_by_pages AS shared, ends_with(shared, '/') AS is_folder,
           if(is_folder, NULL, id) AS occasion,
           count(*) OVER (PARTITION BY parse_dirpath(parse_dirpath(key)), parse_filename(key))
               AS namesakes
    FROM j JOIN journal_sections USING (key)
    LEFT JOIN entry_commits USING (key) LEFT JOIN commits USING (id)
    WHERE dropped IS NULL AND (is_folder OR counter_in(parse_filename(shared)) = counter_in(subject))
)
SELECT key, first_value(key) OVER (together ORDER BY has_clock_time DESC, key) AS first_page
FROM pages WINDOW together AS (PARTITION BY shared, occasion)
QUALIFY key <> first_page AND count(*) OVER together <= getvariable('most_pages')
    AND (NOT is_folder OR median(namesakes) OVER together >= 2);

-- So are the entries that a commit added to a log, if all give one time, shortly before it, and no
-- id, counter or agent tells them apart. The longest stands for them all.
INSERT INTO other_pages
WITH added_together AS (
    SELECT key, id, c.time - j.time AS wait
    FROM j JOIN entry_commits USING (key) JOIN commits AS c USING (id)
    WHERE dropped IS NULL AND is_sure AND has_clock_time
    QUALIFY count(*) OVER (PARTITION BY id, file) BETWEEN 2 AND getvariable('most_pages')
)
SELECT key, first_value(key) OVER (together ORDER BY len(line_hashes) DESC, key) AS first_page
FROM added_together JOIN journal_sections AS s USING (key)
WINDOW together AS (PARTITION BY id, file)
QUALIFY key <> first_page AND wait < INTERVAL 2 HOUR
    AND count(DISTINCT (s.time, names, counter_in(title), entry->>'agent')) OVER together = 1;
DELETE FROM j WHERE key IN (SELECT key FROM other_pages);

CREATE OR REPLACE TEMP TABLE runs AS
SELECT
    row_number() OVER () AS run,
    r.key AS record_key, r.source AS record_source, r.session_id AS record_id,
    r.is_graded, r.is_final, r.declared_category, r.has_start, r.written, r.duration_seconds,
    t.key AS transcript_key, t.source AS transcript_source, t.session_id AS transcript_id,
    t.fingerprint AS transcript_fingerprint, t.file AS transcript_path,
    t.settled, t.interactive,
    CASE WHEN getvariable('beyond') = 'later' AND epoch(getvariable('horizon'))
        < greatest(epoch(t.ended), epoch(r.time) + r.duration_seconds)
        THEN getvariable('horizon') END AS cut_off,
    coalesce(r.discovered, t.discovered) AND coalesce(t.discovered, true)
        AND NOT is_here(t.cwd, t.worktree_of, t.started)
        AND NOT is_here(r.project, r.project, r.time) AS is_elsewhere,
    coalesce(r.time, t.started) AS time,
    CASE WHEN r.has_start OR t.started IS DISTINCT FROM coalesce(r.time, t.started)
        THEN 'record' ELSE 'transcript' END AS time_source
FROM (FROM r WHERE dropped IS NULL) AS r
FULL JOIN (FROM t WHERE dropped IS NULL) AS t ON r.transcript_key = t.key;

-- A run and a journal, rank by rank. Whatever a rank matches takes no part in the next, so in a
-- long history the later ranks have little left to do.
CREATE OR REPLACE TEMP TABLE matches (run BIGINT, journal_key VARCHAR);

CREATE OR REPLACE TEMP MACRO named_alike(rank) AS TABLE
WITH free_runs AS (
    FROM runs ANTI JOIN matches USING (run)
), run_names AS (
    SELECT run, free_runs.time, unnest(journal_names) AS name
    FROM free_runs JOIN session_records ON record_key = key
    UNION ALL
    SELECT run, free_runs.time, unnest(journal_names) FROM free_runs JOIN t ON transcript_key = key
), journal_names AS (
    SELECT key, j.time, unnest(names) AS name
    FROM j JOIN journal_sections USING (key) ANTI JOIN matches ON key = journal_key
    WHERE dropped IS NULL
)
SELECT DISTINCT run, key
FROM run_names AS a JOIN journal_names AS b USING (name)
WHERE starts_with(a.name, rank) AND starts_with(b.name, rank) AND (rank < '3' OR near(a.time, b.time));

INSERT INTO matches FROM named_alike('1');

-- A journal that several records name tells of them all, so it is no session besides them. If its
-- time falls to one of them, it joins that one.
CREATE OR REPLACE TEMP TABLE shared_journals AS
SELECT journal_key, CASE WHEN bool_and(has_clock_time) THEN arg_min(
    run, (abs(epoch(runs.time) - epoch(j.time)), record_source)) END AS nearest
FROM matches JOIN runs USING (run) JOIN j ON journal_key = j.key
GROUP BY journal_key HAVING count(*) > 1;
DELETE FROM matches USING shared_journals AS s WHERE matches.journal_key = s.journal_key AND run <> nearest;
UPDATE j SET dropped = 'duplicate' WHERE key IN (SELECT journal_key FROM shared_journals WHERE nearest IS NULL);

INSERT INTO matches FROM named_alike('2');
INSERT INTO matches FROM named_alike('3');

-- A run that made the commit that added an entry, as to a log whose name tells nothing.
INSERT INTO matches
WITH free_entries AS (
    SELECT key, time, left(id, 7) AS commit
    FROM entry_commits JOIN j USING (key) ANTI JOIN matches ON key = journal_key
    WHERE is_sure AND dropped IS NULL
), made AS (
    SELECT run, runs.time, unnest(regexp_extract_all(
        concat(record->>'deliverables', (transcript->>'$.evidence.commits[*].id')::VARCHAR),
        '\b([0-9a-f]{7})[0-9a-f]{0,57}\b', 1)) AS commit
    FROM (FROM runs ANTI JOIN matches USING (run) WHERE EXISTS (FROM free_entries)) AS runs
    LEFT JOIN session_records AS r ON r.key = record_key
    LEFT JOIN session_health AS h ON h.key = transcript_key
)
SELECT DISTINCT run, key FROM made JOIN free_entries USING (commit)
WHERE near(made.time, free_entries.time);

-- A row of a log of runs, and an entry that came in the same commit.
INSERT INTO matches
SELECT run, entry.key
FROM (FROM runs ANTI JOIN matches USING (run)) AS runs
JOIN entry_commits AS logged ON logged.key = record_key::VARCHAR
JOIN entry_commits AS entry USING (id)
WHERE logged.is_sure AND entry.is_sure
  AND entry.key IN (SELECT key FROM j WHERE dropped IS NULL EXCEPT SELECT journal_key FROM matches);

-- With no name in common: a journal stamped while a recorded session ran.
INSERT INTO matches
WITH spans AS (
    SELECT
        run,
        epoch(time) - CASE WHEN time_source = 'record' AND NOT has_start
            THEN duration_seconds ELSE 0 END - 60 AS opens,
        opens + duration_seconds + 120 AS closes
    FROM runs ANTI JOIN matches USING (run)
    WHERE duration_seconds BETWEEN 1 AND 6 * 3600
)
SELECT run, key
-- Matching on the hour first keeps this from comparing every pair.
FROM (
    SELECT *, unnest(generate_series(floor(opens / 3600)::BIGINT, floor(closes / 3600)::BIGINT))
        AS hour
    FROM spans
)
JOIN (
    SELECT key, epoch(time) AS stamped, floor(stamped / 3600)::BIGINT AS hour
    FROM j ANTI JOIN matches ON key = journal_key
    WHERE has_clock_time AND dropped IS NULL
) USING (hour)
WHERE stamped BETWEEN opens AND closes;

-- A match with a rival is doubtful, and merges nothing.
CREATE OR REPLACE TEMP TABLE run_journal AS
FROM matches
ANTI JOIN (SELECT run FROM matches GROUP BY 1 HAVING count(*) > 1) USING (run)
ANTI JOIN (SELECT journal_key FROM matches GROUP BY 1 HAVING count(*) > 1) USING (journal_key);

CREATE OR REPLACE TEMP TABLE recurring_lines AS
SELECT line
FROM (SELECT unnest(line_hashes) AS line FROM journal_sections JOIN j USING (key) WHERE dropped IS NULL)
GROUP BY line HAVING count(*) >= getvariable('recurring_from');

CREATE OR REPLACE TEMP TABLE joined AS
WITH boilerplate AS (
    SELECT key, bit_xor(line) AS boilerplate
    FROM (SELECT key, unnest(line_hashes) AS line FROM journal_sections)
    SEMI JOIN recurring_lines USING (line)
    GROUP BY key
), pages AS (
    SELECT first_page AS key, list(p.key ORDER BY p.key) AS pages,
           bit_xor(digest(p.key, source, fingerprint)) AS pages_digest
    FROM other_pages AS p JOIN journal_sections USING (key) GROUP BY 1
), merged AS (
    SELECT
        coalesce(record_id, transcript_id, j.key, 'record-' || lower(hex(record_source))) AS name,
        coalesce(runs.time, j.time) AS time,
        coalesce(runs.time_source, j.time_source) AS time_source,
        record_key, j.key AS journal_key, pages, transcript_key, transcript_id, transcript_path,
        coalesce(runs.declared_category, j.declared_category) AS declared_category,
        coalesce(settled OR is_final OR transcript_key IS NULL, false) AS settled, cut_off,
        CASE
            WHEN is_elsewhere AND j.key IS NULL THEN 'other_project'
            WHEN interactive AND is_graded IS NOT true AND NOT getvariable('include_interactive')
                THEN 'interactive'
        END AS not_steering,
        digest(record_source, transcript_source, xor(j.source, coalesce(pages_digest, 0)))
            AS source,
        digest(record_key, transcript_key, transcript_fingerprint, runs.settled, j.key,
               j.fingerprint, boilerplate, pages_digest) AS content
    FROM runs
    LEFT JOIN run_journal USING (run)
    FULL JOIN (
        FROM j LEFT JOIN boilerplate USING (key) LEFT JOIN pages USING (key) WHERE dropped IS NULL
    ) AS j
        ON run_journal.journal_key = j.key
), namesakes AS (
    SELECT content, row_number() OVER (PARTITION BY name ORDER BY time, source, content) AS nth
    FROM merged WHERE name IN (SELECT name FROM merged GROUP BY 1 HAVING count(*) > 1)
)
SELECT
    -- A name that already ends like a namesake's gets a suffix too, so that no two can meet.
    name || CASE WHEN nth > 1 OR regexp_matches(name, '~\d+$')
        THEN '~' || coalesce(nth, 1) ELSE '' END AS id,
    merged.* EXCLUDE (name, content),
    NULL::VARCHAR AS git, NULL::VARCHAR AS agent, NULL::VARCHAR AS author,
    NULL::VARCHAR AS headline, false AS has_stock_title,
    digest(content, time, time_source, not_steering, settled, cut_off, getvariable('version'))
        AS fingerprint
FROM merged LEFT JOIN namesakes USING (content);

CREATE OR REPLACE TEMP TABLE dropped AS
SELECT 'record' AS kind, file, coalesce(session_id, '') AS name, dropped AS reason
FROM r WHERE dropped IS NOT NULL
UNION ALL SELECT 'transcript', file, session_id, dropped FROM t WHERE dropped IS NOT NULL
UNION ALL SELECT 'journal', file, key, dropped FROM j WHERE dropped IS NOT NULL;
