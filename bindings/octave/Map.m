function results = Map(f, varargin)
    % MAP  F of each element of the arrays. If F gives arrays, the result is a cell array.
    mapped = cellfun(@(each) iscell(each) || numel(each) > 1, varargin);
    shape = [1, 1];
    if any(mapped)
        model = varargin{find(mapped, 1)};
        shape = size(model);
    end
    for k = 1:numel(varargin)
        each = varargin{k};
        if isstruct(each)
            varargin{k} = repmat({each.whole}, shape);
        elseif ~mapped(k)
            varargin{k} = repmat({each}, shape);
        elseif isequal(Size(each), Size(model))
            varargin{k} = reshape(elements_of(each), shape);
        else
            error('kasane:size', 'expected Map''s arrays to have one size');
        end
    end
    results = gathered(cellfun(f, varargin{:}, 'UniformOutput', false));
end
