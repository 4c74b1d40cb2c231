function [sizes, type] = read_type(declared)
    % The sizes and the class in {sizes..., 'type'}.
    if ischar(declared)
        declared = {declared};
    end
    sizes = floor([declared{1:end - 1}]);
    type = regexprep(declared{end}, {'^(complex|complex64|float32)$', '^(complex128|float64)$', '^complex '}, ...
                     {'single', 'double', ''});
end
