-- Gives the rows of `joined` their agents, and marks the titles that session after session has.

CREATE OR REPLACE TEMP MACRO agent_key(name) AS
    regexp_replace(regexp_replace(lower(name), '[-_ ]+', ' ', 'g'), ' (cycle|session|run|\d\d?[ap]m)$', '');

CREATE OR REPLACE TEMP TABLE named_agents AS
WITH listed AS (
    SELECT id, joined.time, coalesce(r.agent_hints, []) || coalesce(j.agent_hints, []) AS hints
    FROM joined
    LEFT JOIN session_records AS r ON r.key = record_key
    LEFT JOIN journal_sections AS j ON j.key = journal_key
), written AS (
    SELECT id, time, rank, split_part(hint, e'\t', 1) AS place, split_part(hint, e'\t', 2) AS name,
           if(starts_with(place, 'heading'), name, NULL) AS heading
    FROM (SELECT *, unnest(hints) AS hint, generate_subscripts(hints, 1) AS rank FROM listed)
), headings AS (
    -- A model words each heading afresh: `Pre-Scout` and `Scout cycle report` are `Scout`.
    SELECT heading, count(*) AS uses, regexp_replace(
        agent_key(heading), '^(pre|post) |( (cycle|session|run|report|update|log|notes?))+$', '', 'g'
    ) AS stem
    FROM written WHERE heading <> '' GROUP BY heading
), stems AS (
    SELECT stem, sum(uses) AS total, arg_min(heading, (-uses, heading)) AS spelling
    FROM headings GROUP BY stem
), usual_headings AS (
    -- So is `Scout retry`, unless it is common enough to be a job of its own.
    SELECT heading, arg_min(usual.spelling, length(usual.stem)) AS spelling
    FROM headings JOIN stems AS own USING (stem)
    JOIN stems AS usual ON split_part(usual.stem, ' ', 1) = split_part(own.stem, ' ', 1)
    WHERE usual.stem = own.stem
       OR starts_with(own.stem, usual.stem || ' ') AND usual.total >= 4 * own.total
    GROUP BY heading
), hints AS (
    SELECT *, count(*) OVER alike >= if(is_young, 2, getvariable('fewest_uses'))
        AND max(time) OVER alike - min(time) OVER alike > INTERVAL 6 HOUR AS recurs
    -- In a young log, a few names that head nearly every entry are jobs at their second run.
    FROM (SELECT id, time, rank, place, heading, coalesce(spelling, name) AS name,
                 heading <> '' AND count(heading) OVER () < 50 AS is_young
          FROM written LEFT JOIN usual_headings USING (heading))
    -- A job's name heads each entry on one day, and all of its entries on another.
    WINDOW alike AS (PARTITION BY if(heading IS NULL, lower(place), NULL), lower(name))
), rosters AS (
    -- A place holds names if the same few fill it, and not if each session has a topic there.
    SELECT place FROM hints GROUP BY place
    HAVING count(DISTINCT lower(name)) FILTER (recurs) > 1
       AND avg(recurs::INTEGER) FILTER (name <> '') >= 0.6
)
SELECT id, arg_min(name, (place <> 'declared', rank)) AS agent,
       bool_or(place = 'declared') AS is_declared
FROM hints
WHERE name <> '' AND if(
    place = 'declared', recurs OR NOT regexp_matches(name, '\d'), recurs AND place IN (FROM rosters))
GROUP BY id;

-- A heading's `shop-worker` is the `worker` of the commits, where a session has both.
UPDATE named_agents AS named SET agent = job
FROM (
    SELECT named.agent, mode(s.agent ORDER BY s.agent) AS job
    FROM named_agents AS named JOIN joined AS s USING (id)
    WHERE NOT is_declared AND ends_with(agent_key(named.agent), ' ' || agent_key(s.agent))
    GROUP BY named.agent
) AS same
WHERE named.agent = same.agent AND NOT is_declared;

-- A declared name comes first, then the job in its commits, a name by its place, and their author.
UPDATE joined AS s SET agent = named.agent FROM named_agents AS named
WHERE s.id = named.id AND (is_declared OR s.agent IS NULL);
UPDATE joined SET agent = author WHERE agent IS NULL AND author IS NOT NULL;
ALTER TABLE joined DROP COLUMN author;

-- `Scout`, `scout` and `Scout run` are one agent, under the spelling that is used most.
UPDATE joined AS s SET agent = spelt.agent
FROM (
    SELECT agent FROM joined WHERE agent IS NOT NULL GROUP BY agent
    QUALIFY row_number() OVER (PARTITION BY agent_key(agent) ORDER BY count(*) DESC, agent) = 1
) AS spelt
WHERE agent_key(s.agent) = agent_key(spelt.agent) AND s.agent <> spelt.agent;

UPDATE joined SET has_stock_title = true WHERE journal_key IN (
    SELECT key FROM journal_sections SEMI JOIN joined ON key = journal_key
    QUALIFY count(*) OVER (PARTITION BY regexp_replace(lower(title), '\w*\d\w*', '0', 'g'))
        >= getvariable('recurring_from'));

UPDATE joined SET fingerprint = digest(fingerprint, agent, has_stock_title, headline)
WHERE agent IS NOT NULL OR has_stock_title OR headline IS NOT NULL;
