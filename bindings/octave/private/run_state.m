function state = run_state(replacement)
    % What kasane_run shares with Type and Parameter; empty outside a run.
    persistent current;
    if nargin == 1
        current = replacement;
    end
    state = current;
end
