function whole = Star(array)
    % STAR  Has Map pass an array whole, rather than element by element.
    whole = struct('whole', {array});
end
