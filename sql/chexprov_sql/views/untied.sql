-- needs: exact
--
-- The models whose scores are seen not to tie.
--
-- Without ties, sensitivity rises by one positive at a time, so it first reaches 95% at the least number
-- that will do. Specificity, PPV and NPV at that point often fix the number. A model counts if it is the
-- least in 20 or more cases, and higher in at most one for each 50 of those. One more is allowed, since a
-- single misprint can look like a tie.
--
-- Only a number that is half a positive or more above 95% counts, since interpolation could give any other.
SELECT model
FROM matrices JOIN (SELECT row AS evaluation, model FROM reported) USING (evaluation)
WHERE point = '95sens' AND NOT is_empty
GROUP BY model
HAVING count_if(tp_max = p - p // 20 AND tp_max < p AND p % 20 >= 10) >= greatest(20, 50 * (count_if(tp_min > p - p // 20) - 1))
