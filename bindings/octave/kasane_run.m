function varargout = kasane_run(program, varargin)
    % KASANE_RUN  Run a program of the array language as Kasane does.
    %   OUT = kasane_run(@Prewitt, M) widens the inputs to double, so that nothing saturates on
    %   the way, and casts each output to the type that the program declares.
    %   A file of plain MATLAB is run as it is.
    %   OUT = kasane_run(@f, M, 'name', value, ...) also sets parameters.
    first_name = find([cellfun(@ischar, varargin), true], 1);
    inputs = varargin(1:first_name - 1);
    run_state(struct('inputs', {inputs}, 'outputs', {{}}, 'depth', numel(dbstack), ...
                     'parameters', struct(varargin{first_name:end})));
    forget = onCleanup(@() run_state([]));

    source = source_of(program);
    if ~calls(source, ['M?Extract|Map|Star|Size|Scan|Reduction|Sum|Prod|Median|Type|', ...
                       '(Min|Max)(pos)?'])
        [varargout{1:max(nargout, 1)}] = program(inputs{:});
        return;
    end
    keeps_fractions = calls(source, '(im2)?(double|single)');
    wide = cellfun(@double, inputs, 'UniformOutput', false);
    [varargout{1:max(nargout, 1)}] = program(wide{:});
    state = run_state();
    for k = 1:numel(varargout)
        result = flattened(varargout{k});
        if k <= numel(state.outputs)
            [sizes, type] = read_type(state.outputs{k});
            check_size(result, sizes, 'the result');
        else
            type = undeclared_type(result, inputs, keeps_fractions);
        end
        varargout{k} = cast(result, type);
    end
end

function source = source_of(program)
    source = func2str(program);
    file = which(source);
    if exist(file, 'file') == 2
        source = regexprep(fileread(file), '[%#][^\n]*', '');
    end
end

function found = calls(source, names)
    % A variable or a function of the file may have such a name too.
    found = false;
    for name = regexp(source, ['\<(', names, ')\>'], 'match')
        is_own = ['\<', name{1}, '\s*=[^=]|\<function\>[^\n]*\<', name{1}, '\>'];
        found = found || isempty(regexp(source, is_own, 'once'));
    end
end

function array = flattened(value)
    % An array of arrays becomes one array, with the inner axes last.
    array = value;
    if iscell(value)
        inner = cellfun(@flattened, value, 'UniformOutput', false);
        rows = cellfun(@(element) element(:).', inner(:), 'UniformOutput', false);
        array = reshape(vertcat(rows{:}), [Size(value), Size(inner{1})]);
    end
end

function type = undeclared_type(result, inputs, keeps_fractions)
    type = class(result);
    if isempty(inputs) || ~(isa(result, 'double') || islogical(result))
        return;
    end
    first = inputs{1};
    whole = isreal(result) && all(result(:) == fix(result(:)));
    alike = size(result, 1) == size(first, 1) && size(result, 2) == size(first, 2);
    fits = whole && all(cast(result(:), class(first)) == result(:));
    if ~isfloat(first) && ~whole && keeps_fractions
        type = 'double';
    elseif isfloat(first) || (isreal(result) && (alike || fits))
        type = class(first);
    elseif ~whole
        type = 'single';
    elseif all(abs(result(:)) <= intmax('int32'))
        type = 'int32';
    else
        type = 'int64';
    end
end
