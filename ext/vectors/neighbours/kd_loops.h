/* Nearest neighbours in the k-d tree of kd_tree.pxd. See lanes.h for how this file is compiled.
 *
 * The points of one leaf search together, one in each lane, and enter a node if any of them must.
 * The cost between two points is their squared distance, summed in SciPy's order. For Ward it is
 * divided by the sum of their tags. Otherwise it is infinite where their tags are equal. For lists
 * it is at least the other point's floor, which is in the row after the tags. */
#ifndef TF_NAME

#include "core/lanes.h"

#define TF_KD_LEAF 16
#define TF_KD_FAR 1e300

typedef struct {
    double *panels, *boxes;
    int64_t d, panel_size, n_leaves, first_leaf;
} tf_kd_tree;

/* `best` starts as the cost to beat, or below 0 for a lane that sits out. `second` is true only
 * where it is within the margin of `best`, and may then be the cost that was to be beaten. */
typedef struct {
    double best[TF_KD_LEAF], second[TF_KD_LEAF], slot[TF_KD_LEAF];
} tf_kd_found;

/* For lists, `best` holds each lane's limit. `take` gets the costs from the points of a leaf, and
 * for each of those points the lanes that it is within reach of. It may lower `best`. */
typedef struct {
    int (*take)(void *context, int64_t leaf, const double *costs, const int *reached);
    void *context;
} tf_kd_taker;

/* Costs within this margin may tie. It is a relative 1e-12 of their roots, and never 0. */
#define TF_KD_MARGIN (1 + 2e-12)
TF_INLINE double tf_kd_widened(double cost) { return cost * TF_KD_MARGIN + DBL_MIN; }

#define TF_ANY_WIDTH
#define TF_LOOPS "vectors/neighbours/kd_loops.h"
#include "core/lanes.h"
#define tf_kd_list(...) TF_PICK(kd_list, __VA_ARGS__)
#define tf_kd_search(...) TF_PICK(kd_search, __VA_ARGS__)

#else

#define TF_KD_VECTORS (TF_KD_LEAF / TF_WIDTH)
#define TF_KD_ROW(panel, row) v_load((panel) + (row) * TF_KD_LEAF + k * TF_WIDTH)

TF_PART lanes TF_NAME(kd_cost)(int ward, lanes squares, lanes own_tags, double tag) {
    if (ward) return v_div(squares, v_add(own_tags, v_all(tag)));
    return v_if_less(v_abs(v_sub(own_tags, v_all(tag))), v_all(0.5), v_all(INFINITY), squares);
}

/* The least cost from each lane to a box, or infinity if that reaches the lane's limit. */
TF_PART int TF_NAME(kd_reach)(int ward, int64_t d, const double *own, const double *box,
                              const lanes *limits, lanes *costs) {
    int wanted = 0;
    for (int k = 0; k < TF_KD_VECTORS; k++) {
        lanes squares = v_all(0);
        for (int64_t f = 0; f < d; f++) {
            lanes x = TF_KD_ROW(own, f);
            lanes below = v_sub(v_all(box[f]), x), above = v_sub(x, v_all(box[d + f]));
            if (ward) {
                below = v_sub(below, TF_KD_ROW(own, d + 1 + f));
                above = v_add(above, TF_KD_ROW(own, d + 1 + f));
            }
            lanes gap = v_max(v_max(below, above), v_all(0));
            squares = f ? v_add(squares, v_mul(gap, gap)) : v_mul(gap, gap);
        }
        lanes cost = TF_NAME(kd_cost)(ward, squares, TF_KD_ROW(own, d), box[2 * d]);
        wanted |= v_any_less(cost, limits[k]);
        costs[k] = v_if_less(cost, limits[k], cost, v_all(INFINITY));
    }
    return wanted;
}

/* From the lanes of vector k to four points from j on. Four sums hide each other's delays. */
TF_PART void TF_NAME(kd_squares)(int ward, int64_t d, const double *own, int k, const double *other,
                                 int j, lanes *squares) {
    for (int i = 0; i < 4; i++) squares[i] = v_all(0);
    for (int64_t f = 0; f < d; f++)
        for (int i = 0; i < 4; i++) {
            lanes gap = v_sub(TF_KD_ROW(own, f), v_all(other[f * TF_KD_LEAF + j + i]));
            if (ward)
                gap = v_add(gap, v_sub(TF_KD_ROW(own, d + 1 + f),
                                       v_all(other[(d + 1 + f) * TF_KD_LEAF + j + i])));
            squares[i] = f ? v_add(squares[i], v_mul(gap, gap)) : v_mul(gap, gap);
        }
}

/* Returns what `take` does, which is not 0 if it failed. */
TF_PART int TF_NAME(kd_hand_over)(int64_t d, const double *own, const double *other, int64_t leaf,
                                  const tf_kd_taker *taker, tf_kd_found *found, lanes *limits) {
    double costs[TF_KD_LEAF * TF_KD_LEAF];
    int reached[TF_KD_LEAF] = {0}, any = 0;
    for (int k = 0; k < TF_KD_VECTORS; k++)
        for (int j = 0; j < TF_KD_LEAF; j += 4) {
            lanes squares[4];
            TF_NAME(kd_squares)(0, d, own, k, other, j, squares);
            for (int i = 0; i < 4; i++) {
                lanes cost = v_max(squares[i], v_all(other[(d + 1) * TF_KD_LEAF + j + i]));
                cost = TF_NAME(kd_cost)(0, cost, TF_KD_ROW(own, d), other[d * TF_KD_LEAF + j + i]);
                v_store(costs + (j + i) * TF_KD_LEAF + k * TF_WIDTH, cost);
                any |= reached[j + i] |= v_where_less(cost, limits[k]) << k * TF_WIDTH;
            }
        }
    if (any && taker->take(taker->context, leaf, costs, reached)) return -1;
    for (int k = 0; k < TF_KD_VECTORS; k++) limits[k] = TF_KD_ROW(found->best, 0);
    return 0;
}

TF_PART void TF_NAME(kd_scan)(int ward, int at_home, int64_t d, const double *own,
                              const double *other, int64_t leaf, tf_kd_found *found,
                              lanes *limits) {
    static const double places[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int k = 0; k < TF_KD_VECTORS; k++) {
        lanes before = TF_KD_ROW(found->best, 0), best = before, place = v_all(0);
        lanes second = TF_KD_ROW(found->second, 0);
        for (int j = 0; j < TF_KD_LEAF; j += 4) {
            lanes squares[4];
            TF_NAME(kd_squares)(ward, d, own, k, other, j, squares);
            for (int i = 0; i < 4; i++) {
                lanes cost = TF_NAME(kd_cost)(ward, squares[i], TF_KD_ROW(own, d),
                                              other[d * TF_KD_LEAF + j + i]);
                if (ward && at_home) /* no point is its own neighbour */
                    cost = TF_NAME(kd_cost)(0, cost, TF_KD_ROW(places, 0), places[j + i]);
                place = v_if_less(cost, best, v_all(places[j + i]), place);
                second = v_min(second, v_max(best, cost));
                best = v_min(best, cost);
            }
        }
        place = v_add(place, v_all((double)(leaf * TF_KD_LEAF)));
        place = v_if_less(best, before, place, TF_KD_ROW(found->slot, 0));
        v_store(found->slot + k * TF_WIDTH, place);
        v_store(found->best + k * TF_WIDTH, best);
        v_store(found->second + k * TF_WIDTH, second);
        /* Once one tie is known, further ones need no visit. */
        limits[k] = v_min(second, v_add(v_mul(best, v_all(TF_KD_MARGIN)), v_all(DBL_MIN)));
    }
}

TF_PART int64_t TF_NAME(kd_walk)(int ward, int64_t d, const tf_kd_tree *tree, int64_t home,
                                 tf_kd_found *found, const tf_kd_taker *taker) {
    const double *own = tree->panels + home * tree->panel_size, *boxes = tree->boxes;
    const int64_t box = 2 * d + 1, first_leaf = tree->first_leaf;
    lanes limits[TF_KD_VECTORS], left[TF_KD_VECTORS], right[TF_KD_VECTORS];
    int64_t waiting[64], n_waiting = 0, visits = 1;
    for (int l = 0; l < TF_KD_LEAF; l++) found->second[l] = INFINITY, found->slot[l] = -1;
    for (int k = 0; k < TF_KD_VECTORS; k++) limits[k] = TF_KD_ROW(found->best, 0);
    if (!taker) TF_NAME(kd_scan)(ward, 1, d, own, own, home, found, limits);
    else if (TF_NAME(kd_hand_over)(d, own, own, home, taker, found, limits)) return -1;
    for (int64_t ancestor = first_leaf + home; n_waiting || ancestor > 1;) {
        int64_t node = ancestor ^ 1;
        if (n_waiting) node = waiting[--n_waiting];
        else ancestor >>= 1;
        int wanted = TF_NAME(kd_reach)(ward, d, own, boxes + node * box, limits, left);
        for (; wanted && node < first_leaf; visits++) {
            node *= 2;
            int to_left = TF_NAME(kd_reach)(ward, d, own, boxes + node * box, limits, left);
            int to_right = TF_NAME(kd_reach)(ward, d, own, boxes + (node + 1) * box, limits, right);
            int left_first = 0;
            for (int k = 0; k < TF_KD_VECTORS; k++) left_first |= v_any_less(left[k], right[k]);
            node += !left_first;
            waiting[n_waiting] = node ^ 1;
            n_waiting += to_left && to_right;
            wanted = to_left | to_right;
        }
        if (wanted) {
            const double *other = tree->panels + (node - first_leaf) * tree->panel_size;
            if (!taker) TF_NAME(kd_scan)(ward, 0, d, own, other, node - first_leaf, found, limits);
            else if (TF_NAME(kd_hand_over)(d, own, other, node - first_leaf, taker, found, limits)) return -1;
            visits += 4;
        }
    }
    return visits * d;
}

/* Searches for the points of the leaf `home`, and returns a measure of the work that it took. */
TF_LOOP int64_t TF_NAME(kd_search)(int ward, const tf_kd_tree *tree, int64_t home,
                                   tf_kd_found *found) {
#define TF_CALL(d) (ward ? TF_NAME(kd_walk)(1, d, tree, home, found, NULL) \
                         : TF_NAME(kd_walk)(0, d, tree, home, found, NULL))
    return tree->d == 2 ? TF_CALL(2) : tree->d == 3 ? TF_CALL(3) : TF_CALL(tree->d);
#undef TF_CALL
}

/* The same for lists. It returns -1 if `take` failed. */
TF_LOOP int64_t TF_NAME(kd_list)(const tf_kd_tree *tree, int64_t home, tf_kd_found *found,
                                 tf_kd_taker taker) {
#define TF_CALL(d) TF_NAME(kd_walk)(0, d, tree, home, found, &taker)
    return tree->d == 2 ? TF_CALL(2) : tree->d == 5 ? TF_CALL(5) : TF_CALL(tree->d);
#undef TF_CALL
}

#endif
