package io.rrdma.verbs.soft;

import java.security.SecureRandom;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A device's registered memory, by key. Keys are random, so that a peer cannot guess one. */
final class Regions {
  private static final SecureRandom RANDOM = new SecureRandom();

  final NumberTable<SoftRegion> table = new NumberTable<>(RANDOM::nextInt);

  /** The region, if it allows this access. */
  @Nullable SoftRegion find(SoftDomain domain, int key, long address, long length, int rights) {
    SoftRegion region = table.get(key);
    return region != null
            && region.belongsTo(domain, rights)
            && (region.rights & rights) == rights
            && region.covers(address, length)
            && region.isMapped()
        ? region
        : null;
  }

  /** Why {@link #find} found nothing. */
  Fault refusal(SoftDomain domain, int key, int rights) {
    SoftRegion region = table.get(key);
    if (region == null || !region.isMapped()) {
      return Fault.BAD_KEY;
    } else if (!region.belongsTo(domain, rights)) {
      return Fault.WRONG_DOMAIN;
    }
    return (region.rights & rights) == rights ? Fault.OUT_OF_BOUNDS : Fault.NO_RIGHTS;
  }

  SoftRegion checked(int key) {
    return Objects.requireNonNull(table.get(key));
  }
}
