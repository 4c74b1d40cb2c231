function Type(declared, input)
    % TYPE  Declare the next output, or check an input: Type({[480, 720], 'uint8'}, M).
    [sizes, type] = read_type(declared);
    state = run_state();
    in_entry = ~isempty(state) && numel(dbstack) == state.depth + 2;
    if nargin == 1
        if in_entry
            state.outputs{end + 1} = declared;
            run_state(state);
        end
        return;
    end
    check_size(input, sizes, 'the input');
    if in_entry && ~isscalar(input)
        % The input has been widened, so its class is that of the argument with its values.
        given = cellfun(@(each) isequaln(double(each), input), state.inputs);
        classes = cellfun(@class, state.inputs(given), 'UniformOutput', false);
        if ~isempty(classes) && ~any(strcmp(classes, type))
            error('kasane:type', 'Type declares %s, but the input is %s', type, classes{1});
        end
    end
end
