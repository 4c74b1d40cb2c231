function array = gathered(elements)
    % A cell array of scalars becomes a plain array, whose class is theirs if they share one.
    array = elements;
    if all(cellfun('numel', elements(:)) == 1) && ~iscell(elements{1})
        if ~all(cellfun('isclass', elements(:), class(elements{1})))
            elements = cellfun(@double, elements, 'UniformOutput', false);
        end
        array = reshape([elements{:}], size(elements));
    end
end
