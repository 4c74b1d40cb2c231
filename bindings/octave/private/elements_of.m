function elements = elements_of(array)
    elements = array;
    if ~iscell(array)
        elements = num2cell(double(array));
    end
end
