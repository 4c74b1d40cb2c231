function value = Parameter(name, value, range)
    % PARAMETER  The value that kasane_run was given for NAME, or else the default.
    state = run_state();
    if ~isempty(state) && isfield(state.parameters, name)
        value = double(state.parameters.(name));
    end
    if nargin == 3 && ~(value >= range(1) && value <= range(2))
        error('kasane:parameter', '%s must be from %g to %g', name, range(1), range(2));
    end
end
