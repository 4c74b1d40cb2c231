function out = heat_flow(D)
    out = D;
    for step = 1:3
        near = circshift(out, 1) + circshift(out, -1) + circshift(out, [0 1]) + circshift(out, -1, 2);
        out = out + 0.2 * (near - 4 * out);
    end
end
