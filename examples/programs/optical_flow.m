function flow = optical_flow(before, after)
    % Where each 8x8 block has moved, as rows and columns, up to 8 either way.
    block = [8, 8];
    reach = [8, 8];
    blocks = floor(Size(before) ./ block);
    flow = Map(@(patch, area) int8(best_place(patch, area) - reach), ...
               MExtract(before, [0, 0], block, blocks, block), ...
               MExtract(after, -reach, block, blocks, block + 2 * reach));
end

function place = best_place(patch, area)
    candidates = MExtract(area, [0, 0], [1, 1], Size(area) - Size(patch) + 1, Size(patch));
    place = Minpos(Map(@(a, b) Sum(abs(a - b)), Star(patch), candidates));
end
