function out = framed(RGB)
    out = padarray(padarray(RGB, [2 3], 'symmetric'), [1 2], 255, 'post');
end
