-- What each role may do, as the server enforces it for Xcyt and for any other client.
--
-- A person is a login with a row in `people`. Row security hides everything from other logins.
-- An administrator may change any row. For the other roles, each table has a trigger that allows
-- only the changes that Xcyt makes for them.

CREATE FUNCTION my_role() RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = xcyt, pg_temp
AS $$ BEGIN RETURN (SELECT role FROM people WHERE login = session_user); END $$;

CREATE FUNCTION require(allowed boolean, refusal text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF allowed IS NOT TRUE THEN
        RAISE insufficient_privilege USING MESSAGE = refusal;
    END IF;
END $$;

CREATE FUNCTION login(OUT format integer, OUT role text, OUT moment timestamptz)
LANGUAGE plpgsql SET search_path = xcyt, pg_temp AS $$
BEGIN
    SELECT {FORMAT}, my_role(), clock_timestamp() INTO format, role, moment;
    PERFORM require(role IS NOT NULL, 'The login ' || session_user
        || ' has no role in this archive. An administrator gives one with `xcyt users add`');
END $$;

-- Edits share one lock, which an erasure or a restore takes alone. A client that hangs in the
-- middle of an edit is dropped, so that it does not keep a case from everybody else.
CREATE FUNCTION begin_writing(alone boolean, wait integer)
RETURNS TABLE (format integer, role text, moment timestamptz) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', wait::text, true);
    IF alone THEN
        PERFORM pg_advisory_xact_lock(1482914164);
    ELSE
        PERFORM set_config('idle_in_transaction_session_timeout', '30s', true);
        PERFORM pg_advisory_xact_lock_shared(1482914164);
    END IF;
    RETURN QUERY SELECT * FROM xcyt.login();
END $$;

-- SQLite's name for it, so that the search is one query in both. It takes half LIKE's time.
CREATE FUNCTION instr(whole text, part text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT strpos(whole, part) $$;

-- The JSON of a record, without the format before it and the checksum after it.
CREATE FUNCTION record_json(record bytea) RETURNS jsonb LANGUAGE sql AS
$$ SELECT convert_from(substring(record FROM 2 FOR length(record) - 5), 'UTF8')::jsonb $$;

CREATE FUNCTION require_mine(account text, moment text) RETURNS void LANGUAGE sql AS $$
    SELECT require(account = session_user, 'Nobody can act under another''s login');
    SELECT require(abs(extract(epoch FROM moment::timestamptz - clock_timestamp())) < 300,
        'The time must be the server''s');
$$;

CREATE FUNCTION require_my_name(printed text) RETURNS void LANGUAGE sql AS $$
    SELECT require(printed = (SELECT name FROM people WHERE login = session_user),
        'Nobody can sign under another name')
$$;

CREATE FUNCTION require_pathologist(act text) RETURNS void LANGUAGE sql AS
$$ SELECT require(my_role() = 'pathologist', 'Only a pathologist can ' || act) $$;

-- It locks the case, so that it cannot be signed meanwhile.
CREATE FUNCTION require_editable(wanted text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM cases WHERE id = wanted AND status IN ('draft', 'amending') FOR NO KEY UPDATE;
    PERFORM require(FOUND, 'Only a draft or an amendment can be edited');
END $$;

CREATE FUNCTION last_signed(wanted text) RETURNS integer LANGUAGE sql AS
$$ SELECT coalesce(max(number), 0) FROM signatures WHERE case_id = wanted $$;

CREATE FUNCTION is_working_version(version versions) RETURNS boolean LANGUAGE sql AS $$
    SELECT to_jsonb(working) - 'number' = to_jsonb(version) - 'number'
    FROM versions working WHERE case_id = version.case_id AND number = 0
$$;

CREATE FUNCTION check_case(old_row cases, new_row cases) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    move text := old_row.status || ' ' || new_row.status;
    signed versions;
    -- The columns that may change while a case is locked.
    free text[] := '{status, reason, follow_up, assignee}';
BEGIN
    PERFORM require((old_row.id, old_row.number, old_row.created, old_row.model, old_row.referral)
        IS NOT DISTINCT FROM
        (new_row.id, new_row.number, new_row.created, new_row.model, new_row.referral),
        'A case''s origin cannot be changed');
    PERFORM require(old_row.status IN ('draft', 'amending')
        OR to_jsonb(old_row) - free = to_jsonb(new_row) - free,
        'Only a draft or an amendment can be edited');
    PERFORM require(new_row.proposed_by IN ('', old_row.proposed_by, session_user::text),
        'Nobody can act under another''s login');
    IF old_row.follow_up IS DISTINCT FROM new_row.follow_up THEN
        PERFORM require_pathologist('record a follow-up');
    END IF;
    IF old_row.status = new_row.status THEN
        PERFORM require(old_row.reason = new_row.reason, 'A reason cannot be changed');
    ELSIF move NOT IN ('draft binned', 'binned draft') THEN
        PERFORM require_pathologist('sign, amend or void a report');
        PERFORM require(move IN ('draft signed', 'signed amending', 'amending signed',
            'signed voided'), 'A case cannot go from ' || replace(move, ' ', ' to '));
    END IF;
    IF new_row.status IN ('signed', 'amending', 'voided') THEN
        SELECT * INTO signed FROM versions
        WHERE case_id = new_row.id AND number = nullif(last_signed(new_row.id), 0);
        PERFORM require(signed.patient_key = new_row.patient_key
            AND (new_row.status = 'amending' OR is_working_version(signed)),
            'A signed case must be as it was signed');
    END IF;
END $$;

CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql SET search_path = xcyt, pg_temp AS $$
DECLARE
    -- NEW is null in a DELETE.
    changed record := coalesce(NEW, OLD);
BEGIN
    IF my_role() = 'administrator' THEN
        RETURN changed;
    END IF;
    CASE TG_OP || ' ' || TG_TABLE_NAME
    WHEN 'INSERT cases' THEN
        PERFORM require(NEW.status = 'draft' AND NEW.follow_up IS NULL AND NEW.proposed_by = '',
            'A new case must be a draft');
    WHEN 'UPDATE cases' THEN
        PERFORM check_case(OLD, NEW);
    WHEN 'INSERT versions' THEN
        PERFORM require_editable(NEW.case_id);
        IF NEW.number != 0 THEN
            PERFORM require_pathologist('sign a report');
            PERFORM require(NEW.number = last_signed(NEW.case_id) + 1 AND is_working_version(NEW),
                'Only the case as it stands can be signed');
        END IF;
    WHEN 'UPDATE versions' THEN
        PERFORM require(OLD.number = 0 AND NEW.number = 0 AND OLD.case_id = NEW.case_id,
            'Only an administrator can alter a signed version');
        PERFORM require_editable(NEW.case_id);
    WHEN 'DELETE nuclei' THEN
        PERFORM require_editable(OLD.case_id);
        PERFORM require(NOT EXISTS (SELECT FROM signatures
                WHERE case_id = OLD.case_id AND last_nucleus >= OLD.number),
            'Only an administrator can alter a signed version');
    WHEN 'INSERT pictures', 'DELETE pictures' THEN
        PERFORM require_editable(changed.case_id);
    WHEN 'INSERT scans', 'DELETE scans' THEN
        NULL; -- A scan follows from its slide, and is no part of what is signed.
    WHEN 'INSERT signatures' THEN
        PERFORM require_pathologist('sign a report'), require_editable(NEW.case_id);
        PERFORM require_mine(signature ->> 'account', signature ->> 'time'),
            require_my_name(signature ->> 'signer') FROM record_json(NEW.signature) signature;
        PERFORM require(NEW.number > 0 AND EXISTS (
                SELECT FROM versions WHERE case_id = NEW.case_id AND number = NEW.number)
            AND NOT EXISTS (
                SELECT FROM nuclei WHERE case_id = NEW.case_id AND number > NEW.last_nucleus),
            'A signature must cover a whole version');
    WHEN 'INSERT history' THEN
        PERFORM require_mine(NEW.account, NEW.time);
        PERFORM require(NOT EXISTS (
                SELECT FROM history WHERE case_id = NEW.case_id AND number > NEW.number),
            'History can only be added to at its end');
        IF NEW.version IS NOT NULL OR NEW.action IN (
            'signed', 'amendment begun', 'amendment discarded', 'voided', 'follow-up recorded',
            'addendum'
        ) THEN
            PERFORM require_pathologist('sign, amend or void a report');
        END IF;
    WHEN 'INSERT opinions' THEN
        IF (record_json(NEW.opinion) ->> 'from_file')::boolean THEN
            PERFORM require_mine(record_json(NEW.opinion) ->> 'account', now()::text);
        ELSE
            PERFORM require_mine(opinion ->> 'account', opinion ->> 'time'),
                require_my_name(opinion ->> 'author') FROM record_json(NEW.opinion) opinion;
        END IF;
    WHEN 'INSERT addenda' THEN
        PERFORM require_pathologist('add an addendum');
        PERFORM FROM cases WHERE id = NEW.case_id AND status = 'signed' FOR NO KEY UPDATE;
        PERFORM require(FOUND, 'Only a signed report takes an addendum');
        PERFORM require_mine(addendum ->> 'account', addendum ->> 'time'),
            require_my_name(addendum ->> 'author'),
            require((addendum ->> 'version')::integer = last_signed(NEW.case_id) AND NOT EXISTS (
                    SELECT FROM addenda WHERE case_id = NEW.case_id AND number > NEW.number),
                'An addendum follows the latest report and its addenda')
        FROM record_json(NEW.addendum) addendum;
    WHEN 'INSERT blind_reads' THEN
        PERFORM require_editable(NEW.case_id);
        PERFORM require_mine(blind ->> 'account', blind ->> 'time')
        FROM record_json(NEW.record) blind;
        PERFORM require(NOT EXISTS (SELECT FROM blind_reads earlier WHERE case_id = NEW.case_id
                AND record_json(earlier.record) ->> 'account' = session_user),
            'A case is read blind only once');
    -- Orders arrive at whichever workstation is watching their folder.
    WHEN 'INSERT orders', 'INSERT set_aside' THEN
        NULL;
    WHEN 'UPDATE set_aside' THEN
        PERFORM require((OLD.id, OLD.message) = (NEW.id, NEW.message),
            'A message is kept as it came');
    WHEN 'DELETE set_aside' THEN
        PERFORM require_pathologist('dismiss a message');
    WHEN 'INSERT results' THEN
        PERFORM require_pathologist('send a result');
        PERFORM require(NEW.version BETWEEN 1 AND last_signed(NEW.case_id)
            AND NEW.attempt = '' AND NEW.sent = '', 'Only a signed report can be queued');
    WHEN 'DELETE lost_reports' THEN
        PERFORM require_pathologist('send a result');
    -- Anybody's workstation may deliver a result, by naming its file and then noting it as sent.
    WHEN 'UPDATE results' THEN
        PERFORM require(OLD.sent = '' AND (NEW.sent = '' OR OLD.attempt != '')
            AND to_jsonb(OLD) - '{attempt, sent}'::text[] = to_jsonb(NEW) - '{attempt, sent}'::text[],
            'A result can only be delivered');
        IF OLD.attempt NOT IN ('', NEW.attempt) THEN
            PERFORM require_pathologist('send a result again');
        END IF;
    -- Signed versions refer to documents and images by their hashes, so each must match its own.
    WHEN 'INSERT documents' THEN
        PERFORM require(NEW.digest = encode(sha256(NEW.json), 'hex'), 'It must match its hash');
    WHEN 'INSERT images', 'UPDATE images' THEN
        PERFORM require(NEW.digest = encode(sha256(NEW.file), 'hex')
            AND NEW.digest = coalesce(OLD.digest, NEW.digest), 'It must match its hash');
    WHEN 'INSERT profiles', 'UPDATE profiles', 'DELETE profiles',
        'INSERT choices', 'UPDATE choices', 'DELETE choices' THEN
        PERFORM require_pathologist('change a profile, the model, the letterhead or the phrases');
    WHEN 'INSERT settings', 'UPDATE settings', 'DELETE settings' THEN
        IF TG_OP != 'DELETE' AND (NEW.account, NEW.key) IN (
            ('', 'archive.sends_results'), ('', 'archive.results_tag')
        ) AND NEW.key = coalesce(OLD.key, NEW.key) THEN
            PERFORM require_pathologist('start or stop the sending of results');
            RETURN NEW;
        END IF;
        PERFORM require(changed.account = coalesce(OLD.account, NEW.account)
            AND (changed.account = session_user
                OR (changed.account, changed.key) = ('', 'archive.last_backup') AND TG_OP != 'DELETE'),
            'Preferences are each person''s own');
    ELSE
        PERFORM require(false, 'Only an administrator can ' || lower(TG_OP) || ' rows of '
            || TG_TABLE_NAME);
    END CASE;
    RETURN changed;
END $$;

-- Checked as the transaction ends.
CREATE FUNCTION require_history() RETURNS trigger
LANGUAGE plpgsql SET search_path = xcyt, pg_temp AS $$
BEGIN
    PERFORM require(my_role() = 'administrator' OR EXISTS (
        SELECT FROM history WHERE case_id = NEW.id AND xmin = pg_current_xact_id()::xid
            AND action = ANY (CASE NEW.status
                WHEN 'signed' THEN '{signed, amendment discarded}'
                WHEN 'amending' THEN '{amendment begun}'
                WHEN 'voided' THEN '{voided}'
                WHEN 'binned' THEN '{moved to the bin}'
                ELSE '{recovered from the bin}'::text[] END)),
        'A change of status must be recorded in the history');
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER recorded AFTER UPDATE ON cases DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW WHEN (OLD.status != NEW.status) EXECUTE FUNCTION require_history();

DO $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'xcyt' LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY members ON %I USING ((SELECT my_role()) IS NOT NULL)', name);
        EXECUTE format('CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE ON %I
            FOR EACH ROW EXECUTE FUNCTION guard()', name);
    END LOOP;
    -- The planner's statistics would keep samples of names after a patient is erased.
    FOR name IN SELECT format('ALTER TABLE %I ALTER %I SET STATISTICS 0', table_name, column_name)
        FROM information_schema.columns WHERE table_schema = 'xcyt' AND data_type != 'integer'
        AND column_name NOT IN ('id', 'case_id', 'status', 'assignee', 'proposed_by')
    LOOP
        EXECUTE name;
    END LOOP;
END $$;

-- A new nucleus is part of no version until one lists it, and thousands are added at once.
DROP TRIGGER guard ON nuclei;
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON nuclei FOR EACH ROW EXECUTE FUNCTION guard();

ALTER TABLE people ADD CHECK (role IN ('trainee', 'pathologist', 'administrator'));
-- Images and scans are compressed already.
ALTER TABLE images ALTER file SET STORAGE EXTERNAL;
ALTER TABLE scans ALTER scan SET STORAGE EXTERNAL;
-- These are written again at every edit, and compressing them would take longer than the rest.
ALTER TABLE versions ALTER nucleus_keys SET STORAGE EXTERNAL;

GRANT USAGE ON SCHEMA xcyt TO PUBLIC;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA xcyt TO PUBLIC;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA xcyt TO PUBLIC;
